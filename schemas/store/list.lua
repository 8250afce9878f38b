local prefix = join(nextArgs(2)) .. SEP
local after, limit = nextArgs(2)
local ids = call("ZRANGEBYLEX", READY, "(" .. prefix .. after, "(" .. prefix .. SEP, "LIMIT", 0, limit)
for i, member in ipairs(ids) do
  ids[i] = member:sub(#prefix + 1)
end
return ids
