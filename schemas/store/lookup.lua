local results = {}
for key in nextKey do
  results[#results + 1] = lookup(read(key))
end
return results
