// Server runs a JSON service on loopback, sends it requests, checks every
// answer and exits.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

type order struct {
	ID     int64   `json:"id"`
	Prices []int64 `json:"prices"`
}

type receipt struct {
	ID    int64 `json:"id"`
	Total int64 `json:"total"`
}

func serveTotal(w http.ResponseWriter, r *http.Request) {
	var o order
	if err := json.NewDecoder(r.Body).Decode(&o); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	answer := receipt{ID: o.ID}
	for _, price := range o.Prices {
		answer.Total += price
	}
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		log.Fatal(err)
	}
}

func request(client *http.Client, url string, id int64) error {
	body, err := json.Marshal(order{ID: id, Prices: []int64{id, 2 * id, 7}})
	if err != nil {
		return err
	}
	response, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var got receipt
	if err := json.NewDecoder(response.Body).Decode(&got); err != nil {
		return err
	}
	if want := (receipt{ID: id, Total: 3*id + 7}); got != want {
		return fmt.Errorf("got %+v, want %+v", got, want)
	}
	return nil
}

func main() {
	const clients = 16
	total := flag.Int64("requests", 100_000, "how many requests to send")
	flag.Parse()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("POST /total", serveTotal)
	go func() { log.Fatal(http.Serve(listener, nil)) }()

	url := "http://" + listener.Addr().String() + "/total"
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: time.Minute}
	var next atomic.Int64
	var group sync.WaitGroup
	for range clients {
		group.Go(func() {
			for id := next.Add(1); id <= *total; id = next.Add(1) {
				if err := request(client, url, id); err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	group.Wait()
	fmt.Printf("served %d requests\n", *total)
}
