package worker

import (
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// Shell runs a job with sh, in this process's directory and with no input. It
// suspends and is cancelled as [aioexec.Run] is.
func Shell(co *aio.Co, j job.Job, stdout, stderr io.Writer) error {
	cmd := exec.Command(shell, "-c", "--", j.Command)
	cmd.Env = append(os.Environ(), "AIOJOBS_ID="+j.ID, "AIOJOBS_FAILURES="+strconv.Itoa(j.Last.Failures))
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = stdout, stderr, shellAttr()
	return aioexec.Run(co, cmd)
}
