"""Pure data and formats. Nothing here touches the disk or the network."""
