return writeAsOwner(function(object)
  save(object, nextArgs(2))
  local receipt = nextKey()
  if receipt then
    local keepMs, reply = nextArgs(2)
    call("HSET", receipt, "generation", object.generation, "reply", reply)
    call("PEXPIRE", receipt, keepMs)
  end
end)
