package ignore

import (
	"time"

	"github.com/aio-go/aio"
)

func reach(co *aio.Co) {
	time.Sleep(1) //aiovet:ignore its own line
	time.Sleep(2) // want `time.Sleep blocks`

	//aiovet:ignore the statement below,
	// even past more of the comment
	for range 2 {
		time.Sleep(3)
	}
	time.Sleep(4) // want `time.Sleep blocks`

	//aiovet:ignore nothing begins right below

	time.Sleep(5) // want `time.Sleep blocks`

	for range 2 { //aiovet:ignore only this line
		time.Sleep(6) // want `time.Sleep blocks`
	}
}

// whole is documented.
//
//aiovet:ignore the whole function
func whole(co *aio.Co) {
	defer func() { recover() }()
	time.Sleep(1)
	co.Yield()
}

func brief() {
	time.Sleep(1) //aiovet:ignore and so its callers too
}

func caller(co *aio.Co) { brief() }

func noReason(co *aio.Co) {
	time.Sleep(1) /* want `time.Sleep blocks` `gives no reason, so it silences nothing; write //aiovet:ignore REASON` */ //aiovet:ignore
	time.Sleep(2) /* want `time.Sleep blocks` */                                                                         //aiovet:ignored is another word
}
