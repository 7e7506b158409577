package aionet

import "github.com/aio-go/aio"

// UsePortable makes co's loop use the back end of other systems.
func UsePortable(co *aio.Co) { hostOf(co).portable = true }
