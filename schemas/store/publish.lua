return write(function(lease)
  local field, body = join(nextArgs(3)), nextArgs(1)
  local holder = call("HGET", PUBLISHERS, field) or lease
  local own = holder == lease
  while hasArgs() do
    own = nextArgs(1) == holder or own
  end
  if not own then
    if isLive(holder) then
      return { "conflict" }
    end
    -- Or it could be renewed, and two hosts would go by one RID.
    revoke(holder)
  end
  call("HSET", PUBLISHERS, field, lease)
  call("HSET", DESCRIPTORS, field, body)
  descriptorsChanged()
end)
