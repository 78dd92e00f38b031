"""The one layer that knows spots inside a query: it turns them into seeds and ends with a price, and into cuts."""
