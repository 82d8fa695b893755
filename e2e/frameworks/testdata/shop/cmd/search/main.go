package main

import (
	"log"
	"net/http/httptest"
	"os"

	"github.com/acme/shop/internal/money"
	"github.com/acme/shop/internal/serve"
	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/recover"
)

type basket struct{ owner, code string }

var current *basket

func library(c *fiber.Ctx) error {
	return c.SendString(money.Cents("12"))
}

func cart(c *fiber.Ctx) error {
	return c.SendString(current.owner)
}

func coupon(c *fiber.Ctx) error {
	return c.SendString(current.code)
}

func main() {
	serve.Start("search")
	app := fiber.New()
	app.Use(recover.New(recover.Config{EnableStackTrace: true}))
	app.Get("/library", library)
	app.Get("/cart", cart)
	app.Get("/coupon", coupon)
	if _, err := app.Test(httptest.NewRequest("GET", "/"+os.Args[1], nil), -1); err != nil {
		log.Fatal(err)
	}
}
