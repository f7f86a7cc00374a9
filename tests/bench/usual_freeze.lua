-- The baseline's whole Freeze.
-- KEYS: the SKU's stock, the hold, the list of flows. ARGV: reservation id, SKU, quantity.
-- Returns 1 if frozen, 0 for a repeat, -1 if stock is short.
local id, sku, quantity = ARGV[1], ARGV[2], tonumber(ARGV[3])
if redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
if tonumber(redis.call('HGET', KEYS[1], 'available') or 0) < quantity then return -1 end
redis.call('HINCRBY', KEYS[1], 'available', -quantity)
redis.call('HINCRBY', KEYS[1], 'frozen', quantity)
redis.call('HSET', KEYS[2], 'sku', sku, 'quantity', ARGV[3])
redis.call('RPUSH', KEYS[3], 'freeze ' .. id .. ' ' .. sku .. ' ' .. ARGV[3])
return 1
