"""The plugins that come with Wakeline. They load through entry points, like any other."""
