package main

import (
	"context"
	"log"
	"net"
	"os"

	"github.com/acme/shop/internal/money"
	"github.com/acme/shop/internal/serve"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

type basket struct{ owner, code string }

var current *basket

type ledger struct{ health.UnimplementedHealthServer }

//go:noinline
func cart() string {
	return current.owner
}

//go:noinline
func coupon() string {
	return current.code
}

func (ledger) Check(_ context.Context, r *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	switch r.Service {
	case "library":
		log.Print(money.Cents("12"))
	case "cart":
		log.Print(cart())
	case "coupon":
		log.Print(coupon())
	}
	return &health.HealthCheckResponse{}, nil
}

func main() {
	serve.Start("ledger")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer(grpc.ChainUnaryInterceptor(recovery.UnaryServerInterceptor()))
	health.RegisterHealthServer(server, ledger{})
	go server.Serve(listener)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	_, err = health.NewHealthClient(conn).Check(context.Background(), &health.HealthCheckRequest{Service: os.Args[1]})
	log.Print(err) // the interceptor puts the stack in the error
}
