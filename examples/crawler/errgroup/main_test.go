package main

import (
	"testing"

	"github.com/aio-go/aio/examples/crawler/crawltest"
)

func TestMain(m *testing.M)    { crawltest.Main(m, main) }
func TestCrawler(t *testing.T) { crawltest.Run(t) }
