module fuzz

go 1.27
