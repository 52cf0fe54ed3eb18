module regressions

go 1.27
