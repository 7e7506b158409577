package names

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
	"os/exec"
)

var (
	cmd                       *exec.Cmd
	showProgress, saveResults func(*aio.Co, *aioexec.Output) error
)
