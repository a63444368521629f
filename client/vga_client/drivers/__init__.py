"""What `Phone` drives. A driver's library is imported only when that driver is used."""
