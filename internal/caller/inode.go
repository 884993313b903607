package caller

// An Inode tells a file from one that has taken its name. It is 0 where that is not known.
type Inode uint64
