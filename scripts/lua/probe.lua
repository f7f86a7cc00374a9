-- Frees a sealed unit's hash. That also shows whether this Redis runs scripts and takes deletes.
--
-- KEYS[1]  the unit's hash (see apply.lua)
-- ARGV[1]  the sealed epoch; a hash of a later one is kept
--
-- Returns the epoch of the hash that remains, or 0.

local head = redis.pcall('HGET', KEYS[1], 'H')
local epoch = type(head) == 'string' and #head >= 8 and struct.unpack('<d', head) or 0
if epoch > tonumber(ARGV[1]) then return epoch end
redis.call('UNLINK', KEYS[1])
return 0
