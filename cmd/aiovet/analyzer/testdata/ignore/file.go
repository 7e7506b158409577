//aiovet:ignore the whole file
package ignore

import (
	"time"

	"github.com/aio-go/aio"
)

func anywhere(co *aio.Co) { time.Sleep(1) }
