-- Checks a change's guards and applies it, all or nothing. It knows nothing of orders or lots.
--
-- KEYS[1]  the unit's hash. All its state is in this one key, so that it vanishes together:
--            H           the head (HEAD below)
--            E<n>, M<n>  entry n and its (id, previous id, weight), until it is committed
--            K<n>        entry n's id and the records that it wrote, until they are dropped
--            a counter   a MessagePack array of numbers; never dropped
--            a record    the id of the entry that wrote it, then its bytes
-- ARGV[1]  the request (REQUEST below)
-- ARGV[2]  the entry; empty if the change writes nothing
-- ARGV[3]  the value of K<n>; empty if the change writes no record that can be dropped
-- ARGV[4]  one MessagePack array, which costs far less than as many arguments:
--            the fields of: the counters, the records seen in Redis, the records seen outside it
--            for each counter: its value as seen; as planned, or false if that is the same; and its
--              guard, a packed array: whether Redis may lack it, then (slot, low, high, delta)...
--            for each record seen in Redis: its version; its bytes and a dot if Redis may lack it
--            field and value of each record to write
--
-- Returns {status, number, id, previous id, dropped, size, entries, surprises}:
--   entries    number, meta and payload of those that await a commit and the caller lacks
--   surprises  field and value (false if missing) of all that was not as seen; if the change was
--              applied, the value after it
--
-- A script is not rolled back on an error, so everything is checked before the first write.

local APPLIED, CONFLICT, OLD_LOOKUP, WAIT, FULL, BEHIND, OTHER_EPOCH = 0, 1, 2, 3, 4, 5, 6
local HEAD, META = '<dc8dc8ddc8dd', '<c8c8d'
local REQUEST = '<ddc8c8dddddc8BI4I4I4I4'
local NOBODY = '\0\0\0\0\0\0\0\0'
local MAX_UNCOMMITTED = 16
local TURN_MS = 250
local UNUSED_LIFE_MS = '86400000'
local CHUNK = 4000 -- unpack() fails at about 8,000 values
local MIN_DROP_BUDGET = 2000

local key, call, pack, read = KEYS[1], redis.call, struct.pack, struct.unpack
local sub, min = string.sub, math.min

local term, epoch, epoch_id, entry_id, weight, lookup, known_committed, held, droppable, caller,
  claims_turn, counter_count, seen_count, unseen_count, droppable_count = read(REQUEST, ARGV[1])
local writes = #ARGV[2] > 0
local items = cmsgpack.unpack(ARGV[4])
local first_guard = 1 + counter_count + seen_count + unseen_count
local first_version = first_guard + 3 * counter_count
local first_write = first_version + seen_count

local function field(prefix, n)
  return string.format('%s%.0f', prefix, n)
end

local function each_chunk(command, list, first, last)
  for from = first, last, CHUNK do
    call(command, key, unpack(list, from, min(from + CHUNK - 1, last)))
  end
end

local function get_all(list, first, last)
  local values = {}
  for from = first, last, CHUNK do
    local chunk = call('HMGET', key, unpack(list, from, min(from + CHUNK - 1, last)))
    if from == first then
      values = chunk
    else
      for i = 1, #chunk do values[from - first + i] = chunk[i] end
    end
  end
  return values
end

local function now_ms()
  local time = call('TIME')
  return time[1] * 1000 + time[2] / 1000
end

-- An empty or outdated hash starts at the open entry, never at a later one.
local number, id, committed, dropped, turn, turn_end = epoch, epoch_id, epoch, epoch, NOBODY, 0
local stored_head = call('HGET', key, 'H')
if stored_head then
  local head = {read(HEAD, stored_head)}
  if head[1] < epoch then
    call('UNLINK', key)
    stored_head = false
  elseif head[1] > epoch or head[2] ~= epoch_id then
    return {OTHER_EPOCH}
  elseif head[9] > term then
    -- The plan may rest on rows that MySQL's last primary showed and the new one never had.
    return {OTHER_EPOCH}
  else
    number, id, committed, dropped, turn, turn_end = unpack(head, 3, 8)
  end
end
if known_committed > number then return {BEHIND} end

local was_committed = committed
committed = math.max(committed, known_committed)

local entries = {}
for n = math.max(committed, held) + 1, number do
  local entry = call('HMGET', key, field('M', n), field('E', n))
  if not entry[2] then return {BEHIND} end
  entries[#entries + 1] = {n, entry[1], entry[2]}
end

if writes and number - committed >= MAX_UNCOMMITTED then
  return {FULL, number, id, id, dropped, 0, entries}
end
if turn ~= NOBODY and turn ~= caller then
  local left = turn_end - now_ms()
  if left <= 0 or left > TURN_MS then
    turn = NOBODY
  elseif writes then
    return {WAIT, number, id, id, dropped, 0, entries}
  end
end
-- A record that is missing here may have been dropped after the caller looked in the tables.
if unseen_count > 0 and lookup < dropped then
  return {OLD_LOOKUP, number, id, id, dropped, 0, entries}
end

-- If nothing was written after the look-up, as in a sale that has sold out, it still holds.
if lookup == number then unseen_count = 0 end

local values = get_all(items, 1, counter_count + seen_count + unseen_count)
local holds, updates, update_count = true, {'H', ''}, 2
local found, changed, surprise_count = {}, {}, 0

local function update(name, value)
  updates[update_count + 1], updates[update_count + 2] = name, value
  update_count = update_count + 2
end

local function surprise(name, before, after)
  found[surprise_count + 1], found[surprise_count + 2] = name, before
  changed[surprise_count + 1], changed[surprise_count + 2] = name, after
  surprise_count = surprise_count + 2
end

-- The check-and-deduct, for a counter that another caller has changed since the plan.
local function recount(value, guard)
  local slots = cmsgpack.unpack(value)
  for at = 2, #guard, 4 do
    local slot = guard[at] + 1
    local current = slots[slot]
    if current < guard[at + 1] or current > guard[at + 2] then holds = false end
    slots[slot] = current + guard[at + 3]
  end
  return cmsgpack.pack(slots)
end

for i = 1, counter_count do
  local at = first_guard + 3 * (i - 1)
  local value, seen, planned = values[i], items[at], items[at + 1]
  if value == seen then
    if planned then update(items[i], planned) end
  else
    local guard = cmsgpack.unpack(items[at + 2])
    if value then
      local after = #guard > 1 and recount(value, guard) or value
      if after ~= value then update(items[i], after) end
      surprise(items[i], value, after)
    elseif guard[1] then
      update(items[i], planned or seen)
    else
      holds = false
      surprise(items[i], false, false)
    end
  end
end

for i = 1, seen_count do
  local name, version, value = items[counter_count + i], items[first_version + i - 1],
    values[counter_count + i]
  if not value and #version > 8 then
    update(name, sub(version, 1, -2))
  elseif not value or sub(value, 1, 8) ~= sub(version, 1, 8) then
    holds = false
    surprise(name, value, false)
  end
end
for i = counter_count + seen_count + 1, counter_count + seen_count + unseen_count do
  if values[i] then
    holds = false
    surprise(items[i], values[i], false)
  end
end

if not holds then
  -- A caller that keeps losing gets the next turn, so that a conflict never starves it.
  if claims_turn == 1 and (turn == NOBODY or turn == caller) then
    call('HSET', key, 'H',
      pack(HEAD, epoch, epoch_id, number, id, was_committed, dropped, caller, now_ms() + TURN_MS,
        term))
  end
  return {CONFLICT, number, id, id, dropped, 0, entries, found}
end

-- Records that the tables have had for a while go, a bounded number each time.
local drops, budget = {}, MIN_DROP_BUDGET + 2 * droppable_count
while dropped < min(droppable, committed) and budget > 0 do
  dropped = dropped + 1
  local list = call('HGET', key, field('K', dropped))
  budget = budget - 4
  if list then
    local written = cmsgpack.unpack(list)
    drops[#drops + 1] = {field('K', dropped), written}
    budget = budget - #written
  end
end

local previous_id = id
if writes then number, id = number + 1, entry_id end
if turn == caller then turn = NOBODY end
updates[2] = pack(HEAD, epoch, epoch_id, number, id, committed, dropped, turn, turn_end, term)
if updates[2] ~= stored_head or update_count > 2 then each_chunk('HSET', updates, 1, update_count) end

if writes then
  each_chunk('HSET', items, first_write, #items)
  if droppable_count > 0 then call('HSET', key, field('K', number), ARGV[3]) end
  -- Last, so that nobody can commit an entry that was only partly applied.
  call('HSET', key, field('M', number), pack(META, id, previous_id, weight),
    field('E', number), ARGV[2])
end

local gone, gone_count = {}, 0
for n = was_committed + 1, committed do
  gone[gone_count + 1], gone[gone_count + 2] = field('M', n), field('E', n)
  gone_count = gone_count + 2
end
for _, drop in ipairs(drops) do
  local written = drop[2]
  local current, writer = get_all(written, 2, #written), written[1]
  for i = 1, #current do
    if current[i] and sub(current[i], 1, 8) == writer then
      gone_count = gone_count + 1
      gone[gone_count] = written[i + 1]
    end
  end
  gone_count = gone_count + 1
  gone[gone_count] = drop[1]
end
each_chunk('HDEL', gone, 1, gone_count)
-- Frees the key of a database that is gone or has new keys. An ACL that forbids it costs only that.
redis.pcall('PEXPIRE', key, UNUSED_LIFE_MS)

return {APPLIED, number, id, previous_id, dropped, call('HLEN', key), entries, changed}
