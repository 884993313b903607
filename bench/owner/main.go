// Owner spreads a load of table t through the Go API, and can die between the last check and the swap.
// It is apart from the benchmark, whose other children should not link Temporal.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed"
)

func main() {
	var cluster distributed.Cluster
	var format distributed.Text
	dir, address, die := flag.String("dir", "", ""), flag.String("temporal", "", ""), flag.Bool("die", false, "")
	flag.StringVar(&cluster.Staging, "staging", "", "")
	flag.Int64Var(&cluster.SplitSize, "split-size", 0, "")
	flag.Func("format", "", func(encoded string) error { return json.Unmarshal([]byte(encoded), &format.Format) })
	flag.Parse()

	db, err := directload.Open(*dir, nil)
	check(err)
	cluster.Client, err = client.Dial(client.Options{HostPort: *address, Logger: sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	check(err)
	result, err := cluster.Load(context.Background(), db, "t", flag.Args(), format, &directload.LoadOptions{
		Label: "once",
		Check: func(context.Context, *directload.Snapshot) error {
			if self, err := os.FindProcess(os.Getpid()); *die {
				check(err)
				check(self.Kill())
				select {}
			}
			return nil
		},
	})
	check(err)
	check(db.Close())
	check(json.NewEncoder(os.Stdout).Encode(map[string]int64{"read": result.Read, "loaded": result.Stored}))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
