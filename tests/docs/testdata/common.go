package names

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"github.com/aio-go/aio"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime/pprof"
	"sync"
	"testing"
	"time"
)

var (
	co         *aio.Co
	g          *aio.Group
	loop       *aio.Loop
	ctx        context.Context
	t          *testing.T
	d          time.Duration
	err        error
	body, work func() error
	fn         func(*aio.Co) error
)
