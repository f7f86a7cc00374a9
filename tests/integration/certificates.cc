#include "integration/certificates.h"

#include <stdexcept>

#include "support/process.h"

namespace inventoryd::test {
namespace {

Identity NewCertificate(const TempDir& dir, const std::string& name, const Arguments& options) {
  Identity made{.cert = dir.File(name + ".crt"), .key = dir.File(name + ".key")};
  Arguments command = {"openssl", "req", "-x509", "-nodes", "-subj", "/CN=" + name};
  command.insert(command.end(), {"-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"});
  command.insert(command.end(), {"-out", made.cert, "-keyout", made.key});
  command.insert(command.end(), options.begin(), options.end());
  const RunResult result = RunProgram(command);
  if (result.exit_code != 0) throw std::runtime_error("openssl: " + result.err);
  return made;
}

}  // namespace

Authority::Authority(const std::string& name) : own_(NewCertificate(dir_, name, {})) {}

Identity Authority::Issue(const std::string& name, const std::string& valid_for) const {
  return NewCertificate(dir_, name,
                        {"-CA", own_.cert, "-CAkey", own_.key, "-addext",
                         "basicConstraints=CA:FALSE", "-addext", "subjectAltName=" + valid_for});
}

}  // namespace inventoryd::test
