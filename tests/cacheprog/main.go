// Cacheprog stands in for a team's remote build cache. It speaks the protocol
// of GOCACHEPROG, and keeps everything in the folder that is its argument.
package main

import (
	"encoding/hex"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
)

type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	KnownCommands []string `json:",omitempty"`
	Miss          bool
	OutputID      []byte
	Size          int64
	DiskPath      string
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func path(kind string, id []byte) string {
	return filepath.Join(os.Args[1], kind+hex.EncodeToString(id))
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	check(out.Encode(response{KnownCommands: []string{"get", "put"}}))
	for asked := (request{}); in.Decode(&asked) == nil; asked = (request{}) {
		if asked.Command == "put" {
			var body []byte
			if asked.BodySize > 0 {
				check(in.Decode(&body))
			}
			if _, err := os.Stat(path("output", asked.OutputID)); err != nil {
				check(os.WriteFile(path("output", asked.OutputID), body, 0o666))
			}
			check(os.WriteFile(path("action", asked.ActionID), asked.OutputID, 0o666))
		}
		answer := response{ID: asked.ID, Miss: true}
		if id, err := os.ReadFile(path("action", asked.ActionID)); err == nil {
			info, err := os.Stat(path("output", id))
			check(err)
			answer = response{ID: asked.ID, OutputID: id, Size: info.Size(), DiskPath: path("output", id)}
		}
		check(out.Encode(answer))
	}
}
