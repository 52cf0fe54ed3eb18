module fastpaths

go 1.27
