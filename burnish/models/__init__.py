"""The gateway through which every model call goes, and the models behind it."""
