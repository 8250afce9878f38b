return writeAsOwner(function()
  call("DEL", nextKey())
end)
