module cacheprog

go 1.27
