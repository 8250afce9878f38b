local generation, reply = unpack(call("HMGET", nextKey(), "generation", "reply"))
return generation == nextArgs(1) and { reply } or {}
