//go:build unix && !linux && !darwin

package aioexec

func awaitZombie(int) bool                 { return false }
func anyRunning(int) (running, known bool) { return false, false }
