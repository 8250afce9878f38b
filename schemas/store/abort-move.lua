return write(function()
  local move, result = nextMove(), nil
  for _, object in ipairs(move.objects) do
    if object.token == object.sourceToken then
      if object.moveId == move.id then
        unmark(object)
      end
      set(object, "abortedMove", move.id)
    else
      result = NOT_OWNER
    end
  end
  return result
end)
