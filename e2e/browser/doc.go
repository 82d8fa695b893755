// Package browser walks the pages in Chromium. With DEJAPANIC_TEST_SCREENSHOTS
// set to a folder, it saves a picture of each there.
package browser
