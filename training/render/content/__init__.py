"""What screens say and show: words, numbers and pictures."""
