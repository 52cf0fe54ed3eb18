// Shop is a gin service that takes orders as JSON. It prints its address on
// loopback, and serves until its standard input is closed.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime/pprof"

	"github.com/gin-gonic/gin"
)

type item struct {
	SKU   string `json:"sku" binding:"required,max=40"`
	Name  string `json:"name" binding:"required"`
	Count int    `json:"count" binding:"gte=1"`
	Cents int    `json:"cents" binding:"gte=0"`
}

type order struct {
	Customer string            `json:"customer" binding:"required,email"`
	Items    []item            `json:"items" binding:"min=1,dive"`
	Notes    map[string]string `json:"notes,omitempty"`
}

func placeOrder(c *gin.Context) {
	var placed order
	if c.BindJSON(&placed) != nil {
		return
	}
	total := 0
	for _, item := range placed.Items {
		total += item.Count * item.Cents
	}
	c.JSON(http.StatusCreated, gin.H{"shop": c.Param("shop"), "coupon": c.Query("coupon"), "order": placed, "total": total})
}

func main() {
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			log.Fatal(err)
		}
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}

	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.Use(gin.Recovery())
	router.POST("/shops/:shop/orders", placeOrder)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	go http.Serve(listener, router)
	io.Copy(io.Discard, os.Stdin)
}
