return { renew(nextArgs(1)) and 1 or 0 }
