module passes

go 1.27
