package hang

// A Way is one way to take a dump.
type Way struct{ Of, Command, Note string }

// Ways lists how to take a dump of a program that hangs.
var Ways = []Way{
	{"A process", "kill -QUIT PID", "It prints every goroutine to its standard error, and exits."},
	{"A container", "docker kill --signal QUIT NAME; docker logs NAME", "The signal goes to the container's first process."},
	{"A pod", "kubectl exec POD -- kill -QUIT 1; kubectl logs --previous POD", "The container restarts. Its image must have kill."},
	{"A test", "go test -timeout 30s ./...", "It prints every goroutine when the time is up."},
	{"A server with pprof", "curl 'http://localhost:6060/debug/pprof/goroutine?debug=2'", "It goes on running."},
}
