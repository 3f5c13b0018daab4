"""Files that run under the user's interpreter when it starts. Symbolon itself never imports them."""
