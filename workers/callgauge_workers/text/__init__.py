"""What a call's turns and words show: who took the floor when, repeats, mishearings and meaning."""
