// Raftkv is a key-value store that is replicated with etcd's raft. It keeps
// working, and loses nothing, while a majority of its servers is up.
//
//	raftkv serve 1 data &   # and likewise 2 and 3
//	raftkv put greeting hello
//	raftkv append greeting ', world'
//	raftkv get greeting
//	raftkv dump 1 data      # what server 1 has in its log
//
// Its tests run the same code under aiosim.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

const usage = "usage: raftkv [flags] serve ID DIR | dump ID DIR | get KEY | put KEY VALUE | append KEY VALUE"

func main() {
	log.SetFlags(0)
	cluster := flag.String("cluster", "localhost:7001,localhost:7002,localhost:7003", "the addresses of servers 1, 2, 3 and so on")
	timeout := flag.Duration("timeout", 10*time.Second, "how long get, put and append keep trying")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := aio.Run(ctx, func(co *aio.Co) error {
		return run(co, strings.Split(*cluster, ","), *timeout, flag.Args())
	})
	stop()
	if stopped := flag.Arg(0) == "serve" && aio.IsOnly(err, aio.ErrCancelled); err != nil && !stopped {
		log.Fatal(err)
	}
}

func run(co *aio.Co, cluster []string, timeout time.Duration, args []string) error {
	switch {
	case len(args) == 2 && args[0] == opGet:
		return ask(co, cluster, timeout, command{Op: opGet, Key: args[1]})
	case len(args) == 3 && (args[0] == opPut || args[0] == opAppend):
		return ask(co, cluster, timeout, command{Op: args[0], Key: args[1], Value: args[2]})
	case len(args) == 3 && (args[0] == "serve" || args[0] == "dump"):
		id, err := strconv.Atoi(args[1])
		if err != nil || id < 1 || id > len(cluster) {
			return fmt.Errorf("the ID is %q, but the cluster has servers 1 to %d", args[1], len(cluster))
		}
		path := filepath.Join(args[2], fmt.Sprintf("server%d.log", id))
		if args[0] == "dump" {
			return dump(co, path)
		}
		return serveFromFile(co, id, cluster, path)
	}
	return errors.New(usage)
}

func serveFromFile(co *aio.Co, id int, cluster []string, path string) error {
	// Listening comes first, so that a second copy of a server never touches the log.
	l, err := aionet.Listen(co, "tcp", cluster[id-1])
	if err != nil {
		return err
	}
	defer l.Close()
	f, err := openFile(co, path)
	if err != nil {
		return err
	}
	defer f.close()
	r, err := newReplica(co, id, cluster, f)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	fmt.Println("listening on", l.Addr())
	return r.serve(co, l)
}

func ask(co *aio.Co, cluster []string, timeout time.Duration, cmd command) error {
	c := newClient(cluster)
	defer c.hangUp()
	return co.Timeout(timeout, func() error {
		value, err := c.do(co, cmd)
		if err == nil && cmd.Op == opGet {
			fmt.Println(value)
		}
		return err
	})
}

func dump(co *aio.Co, path string) error {
	data, err := aio.Call(co, func(context.Context) ([]byte, error) { return os.ReadFile(path) })
	if err != nil {
		return err
	}
	s, err := restore(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		fmt.Printf("%q %q\n", key, s.values[key])
	}
	return nil
}
