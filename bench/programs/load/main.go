// Load sends orders to the shop, checks each answer, and prints what it saw as JSON.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	connections = 16
	maxItems    = 20
)

// An exchange is a request, and how its answer must end.
type exchange struct{ request, ending []byte }

func newOrder(size int) exchange {
	var items []string
	total := 0
	for i := range size {
		count, cents := 1+i%3, 199+i*350
		items = append(items, fmt.Sprintf(`{"sku": "TEA-%04d", "name": "a blue teapot, size %d", "count": %d, "cents": %d}`, i*37, i, count, cents))
		total += count * cents
	}
	body := `{"customer": "someone@example.com", "notes": {"gift": "yes"}, "items": [` + strings.Join(items, ", ") + `]}`
	const head = "POST /shops/%d/orders?coupon=spring HTTP/1.1\r\nHost: shop.test\r\nUser-Agent: load\r\n" +
		"Accept: application/json\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
	return exchange{fmt.Appendf(nil, head, size, len(body), body), fmt.Appendf(nil, `"shop":"%d","total":%d}`, size, total)}
}

// converse ends the program at the first error or wrong answer.
func converse(address string, until time.Time, interval time.Duration) (latencies []time.Duration) {
	var orders []exchange
	for size := range maxItems {
		orders = append(orders, newOrder(1+size))
	}
	connection, err := net.Dial("tcp", address)
	check(err)
	check(connection.SetDeadline(until.Add(time.Minute)))
	reader := bufio.NewReader(connection)
	for next := time.Now(); time.Now().Before(until); next = next.Add(interval) {
		time.Sleep(time.Until(next))
		order, start := orders[len(latencies)%len(orders)], time.Now()
		_, err := connection.Write(order.request)
		check(err)
		response, err := http.ReadResponse(reader, nil)
		check(err)
		body, err := io.ReadAll(response.Body)
		check(err)
		if response.StatusCode != http.StatusCreated || !bytes.HasSuffix(body, order.ending) {
			log.Fatalf("wrong answer: %s %s", response.Status, body)
		}
		latencies = append(latencies, time.Since(start))
	}
	return latencies
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	duration := flag.Duration("for", 2*time.Second, "how long to go on")
	rate := flag.Int("rate", 0, "requests per second, or 0 for as many as are answered")
	flag.Parse()
	var interval time.Duration
	if *rate > 0 {
		interval = connections * time.Second / time.Duration(*rate)
	}
	until, each := time.Now().Add(*duration), make([][]time.Duration, connections)
	var group sync.WaitGroup
	for i := range each {
		group.Go(func() { each[i] = converse(flag.Arg(0), until, interval) })
	}
	group.Wait()
	all := slices.Concat(each...)
	slices.Sort(all)
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{"requests": len(all), "p99": all[len(all)*99/100].Seconds()}))
}
