package analyzer

import (
	"go/ast"
	"go/types"
	"slices"
)

const useCall = "run it in aio.Call"

// blockingCalls are the functions that wait whatever they are given, by safe form.
var blockingCalls = []struct {
	advice string
	nameSet
}{
	{"use Co.Sleep", names(`time.Sleep`)},
	{"call the function directly, or start it with Co.Group; for a second loop, " + useCall, names(`aio.Run`)},
	{"call the function directly; for another loop, " + useCall, names(`aio.Do aio.Loop.Do`)},
	{"start tasks with Co.Group, or " + useCall, names(`sync.WaitGroup.Wait`)},
	{"use aiosync.Cond", names(`sync.Cond.Wait`)},
	{"use package aionet, or " + useCall, names(`net.Dial net.DialTimeout net.DialTCP net.Dialer.Dial*
		net.Listener.Accept net.TCPListener.Accept* net.UnixListener.Accept*`)},
	{"use package aioexec, or " + useCall, names(`os/exec.Cmd.Run os/exec.Cmd.Wait os/exec.Cmd.Output
		os/exec.Cmd.CombinedOutput os.Process.Wait`)},
	{useCall, names(`aio.Loop.Stop
		os.ReadFile os.WriteFile os.ReadDir os.RemoveAll os.CopyFS os.File.Sync
		os.Root.ReadFile os.Root.WriteFile os.Root.RemoveAll
		io/ioutil.ReadFile io/ioutil.WriteFile io/ioutil.ReadDir path/filepath.Walk*
		fmt.Scan fmt.Scanf fmt.Scanln
		net.Lookup* net.ResolveIPAddr net.ResolveTCPAddr net.ResolveUDPAddr net.Resolver.Lookup* net.PacketConn.ReadFrom
		crypto/tls.Dial crypto/tls.DialWithDialer crypto/tls.Dialer.Dial* crypto/tls.Conn.Handshake*
		net/http.Get net/http.Head net/http.Post net/http.PostForm net/http.ListenAndServe* net/http.Serve net/http.ServeTLS
		net/http.Client.Do net/http.Client.Get net/http.Client.Head net/http.Client.Post*
		net/http.RoundTripper.RoundTrip net/http.Transport.RoundTrip
		net/http.Server.ListenAndServe* net/http.Server.Serve* net/http.Server.Shutdown
		net/rpc.Dial* net/rpc.Client.Call net/smtp.Dial net/smtp.SendMail
		database/sql.DB.Begin* database/sql.DB.Conn database/sql.DB.Exec* database/sql.DB.Ping*
		database/sql.DB.Prepare* database/sql.DB.Query*
		database/sql.Conn.Begin* database/sql.Conn.Exec* database/sql.Conn.Ping*
		database/sql.Conn.Prepare* database/sql.Conn.Query*
		database/sql.Tx.Commit database/sql.Tx.Rollback database/sql.Tx.Exec* database/sql.Tx.Prepare*
		database/sql.Tx.Query* database/sql.Stmt.Exec* database/sql.Stmt.Query*
		database/sql.Rows.Next* database/sql.Row.Scan`)},
}

// adviceFor returns the safe form of a function that always blocks, or else "".
func adviceFor(name string) string {
	for _, calls := range blockingCalls {
		if calls.has(name) {
			return calls.advice
		}
	}
	return ""
}

var (
	// streamCalls wait only if a stream that they are given does.
	streamCalls = names(`io.Copy* io.ReadAll io.ReadFull io.ReadAtLeast io.WriteString io/ioutil.ReadAll
		fmt.Fprint* fmt.Fscan* encoding/binary.Read encoding/binary.Write net/http.ReadRe* net/http.Error
		bytes.Buffer.ReadFrom bytes.Buffer.WriteTo text/template.Template.Execute* html/template.Template.Execute*`)
	// streamMethods wait only if their receiver does.
	streamMethods = names(`Read ReadA* ReadB* ReadDir ReadFrom* ReadLine ReadMsg* ReadRune ReadS* Write WriteAt WriteAll
		WriteByte WriteRune WriteString WriteTo* Scan Peek Flush Decode Encode Token`)
	streamWrappers = names(`bufio.New* io.LimitReader io.TeeReader io.MultiReader io.MultiWriter io.NopCloser
		encoding/* compress/* archive/* net/textproto.New*`)
	slowStreams = names(`os.File net.Conn net.TCPConn net.UDPConn net.UnixConn crypto/tls.Conn
		io.PipeReader io.PipeWriter net/http.ResponseWriter`)
)

// usesStream reports whether call reads or writes a stream of a kind.
func (m *model) usesStream(call *ast.CallExpr, ofKind func(ast.Expr) bool) bool {
	fn := m.funcObject(call.Fun)
	switch {
	case fn == nil || m.passesCo(call):
		return false
	case streamCalls.has(qualified(fn)):
		params := fn.Signature().Params()
		for i := range min(params.Len(), len(call.Args)) {
			if isStream := typeName(params.At(i).Type()) != ""; isStream && ofKind(call.Args[i]) {
				return true
			}
		}
		return false
	}
	return fn.Signature().Recv() != nil && streamMethods.has(fn.Name()) && receiver(call) != nil && ofKind(receiver(call))
}

// isView reports whether e is, or wraps, what an IO method returns: a stream whose
// calls suspend, and return a cancellation as an error.
func (m *model) isView(e ast.Expr) bool {
	call, ok := m.origin(e).(*ast.CallExpr)
	return ok && (bareName(call) == "IO" && m.passesCo(call) || streamWrappers.has(m.callee(call)) && slices.ContainsFunc(call.Args, m.isView))
}

// isSlowStream reports whether e is known to be a file, socket or pipe, or to wrap
// one. Standard output and standard error are let pass, as fmt.Print and log are.
func (m *model) isSlowStream(e ast.Expr) bool {
	source := m.origin(e)
	if v := m.variable(source); v != nil && v.Kind() == types.PackageVar && packageKey(v.Pkg()) == "os" {
		return v.Name() == "Stdin"
	}
	switch source := source.(type) {
	case *ast.SelectorExpr:
		if source.Sel.Name == "Body" && typeName(m.info.TypeOf(source.X)) == "net/http.Response" {
			return !m.isInMemory(source.X)
		}
		if v := m.variable(source.X); source.Sel.Name == "Body" && v != nil && typeName(v.Type()) == "net/http.Request" {
			return v.Kind() == types.ParamVar
		}
	case *ast.CallExpr:
		name := m.callee(source)
		if name == "os/exec.Cmd.StdoutPipe" || name == "os/exec.Cmd.StderrPipe" || name == "os/exec.Cmd.StdinPipe" {
			return true
		}
		if streamWrappers.has(name) {
			return slices.ContainsFunc(source.Args, m.isSlowStream)
		}
	}
	return slowStreams.has(typeName(m.info.TypeOf(e))) || slowStreams.has(typeName(m.info.TypeOf(source)))
}

func (m *model) isInMemory(response ast.Expr) bool {
	return m.callee(m.origin(response)) == "net/http/httptest.ResponseRecorder.Result"
}
