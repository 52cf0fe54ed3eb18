package settings

var limit = 8

func Limit() int { return limit }
