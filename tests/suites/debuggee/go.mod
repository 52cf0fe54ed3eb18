module debuggee

go 1.27
