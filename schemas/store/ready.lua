return writeAsOwner(function(object)
  local inbox = nextKey()
  local version, state, timeLeft, message = nextArgs(4)
  if object.state ~= "creating" then
    return
  end
  setState(object, "ready")
  if version ~= "" then
    save(object, version, state)
  end
  if timeLeft ~= "" then
    call("HSET", inbox, "type", object.type, "epoch", epoch, "message", message)
    call("PEXPIRE", inbox, timeLeft)
  end
end)
