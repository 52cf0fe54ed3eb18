module language

go 1.27
