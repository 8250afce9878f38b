return writeAsOwner(function(object)
  setState(object, "closing")
end)
