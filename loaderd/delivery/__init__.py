"""From a linked scene to what lies near a focus, and to the assets that this names."""
