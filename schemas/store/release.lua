return write(function()
  local object, inbox = nextObject(), nextKey()
  local token, erases = nextArgs(2)
  if object.token == token then
    disown(object)
    call("DEL", inbox)
    if erases == "1" then
      erase(object)
    end
  end
end)
