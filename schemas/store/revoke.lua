revoke(nextArgs(1))
return { "done" }
