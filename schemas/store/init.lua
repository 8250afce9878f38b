-- ST-10: any key of the namespace shows that a host has been here, and may still own something.
if call("EXISTS", unpack(KEYS)) > 0 then
  return { "exists" }
end
startEpoch(0)
return { "created" }
