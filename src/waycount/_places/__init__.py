"""The one door for places: it reads any table, file or shapes as lists of one kind, which a map then locates."""
